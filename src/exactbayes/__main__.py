from exactbayes_command import run

run()
