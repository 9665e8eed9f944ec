std = "lua54"
max_line_length = 130
files["spec"] = { std = "+busted" }
files["scripts"] = { read_globals = { "cleave" } }
files["scripts/cleave-*"] = { globals = { "_" } }
files["lua/cleave/types"] = { unused = false, unused_args = false, max_line_length = false }
