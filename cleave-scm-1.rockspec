rockspec_format = "3.0"
package = "cleave"
version = "scm-1"

-- `luarocks make` builds the checkout and ignores this. `make rockspec URL=...` writes a copy with yours.
source = { url = "git+file:///usr/local/src/cleave" }

description = {
  summary = "Perceptrons, neural networks and SVMs for Lua 5.4",
  detailed = "The cleave module, the cleave interpreter, and the cleave-train and cleave-predict tools.",
}

supported_platforms = { "linux" }
dependencies = { "lua >= 5.4, < 5.5" }

-- The tools start the cleave that lies beside them.
deploy = { wrap_bin_scripts = false }

build = {
  type = "make",
  build_variables = { CFLAGS = "$(CFLAGS)" },
  install_target = "install-files",
  install_variables = {
    PREFIX = "$(PREFIX)",
    BINDIR = "$(BINDIR)",
    LUADIR = "$(LUADIR)",
    LIBDIR = "$(LIBDIR)",
  },
}
