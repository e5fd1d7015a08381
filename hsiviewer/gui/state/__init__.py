"""What the window shows and the jobs that change it. There are no widgets here."""
