"""The main window, with its menus, toolbar and docks."""
