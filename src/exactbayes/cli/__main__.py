from exactbayes.cli import main

main(prog_name="exactbayes")
