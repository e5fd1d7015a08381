"""The widgets and actions for a project of many scenes."""
