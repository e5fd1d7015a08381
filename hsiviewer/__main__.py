from hsiviewer.cli import main

main(prog_name="hsiviewer")
