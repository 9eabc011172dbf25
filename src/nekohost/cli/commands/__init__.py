"""One module for each `nekohost` command. Each imports heavy things only when it runs."""
