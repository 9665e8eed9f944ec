# Every Debian package that the project uses, in groups. `make packages-GROUP` installs what a
# group lacks, and `make require-GROUP` only names it.

LLVM_VERSION ?= 14

PACKAGES_build := gcc libc6-dev pkg-config liblua5.4-dev libreadline-dev zlib1g-dev \
  libutf8proc-dev libjansson-dev libsqlite3-dev lua-argparse libxxhash-dev liblapacke-dev \
  libarchive-dev libexpat1-dev
PACKAGES_deb := $(PACKAGES_build) dpkg-dev
PACKAGES_kernel := libzmq3-dev nettle-dev
PACKAGES_notebook := $(PACKAGES_build) $(PACKAGES_kernel) jupyter-notebook gnuplot-nox
PACKAGES_test := $(PACKAGES_deb) $(PACKAGES_kernel) python3-jupyter-kernel-test python3-nbclient \
  lua-busted lua-dkjson lua5.1 lua5.2 lua5.3 lua5.4 luajit \
  libsvm-tools liblinear-tools libopenmpi-dev openmpi-bin gnuplot-nox fonts-droid-fallback sqlite3 \
  zip xz-utils bzip2 zstd locales procps luarocks git python3-sklearn
PACKAGES_clang := $(PACKAGES_build) clang libclang-rt-dev
PACKAGES_neon := $(PACKAGES_build) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
PACKAGES_lint := $(PACKAGES_build) $(PACKAGES_kernel) libopenmpi-dev libfann-dev lua-check clang-format-$(LLVM_VERSION) \
  clang-tidy-$(LLVM_VERSION)
PACKAGES_bench := $(PACKAGES_build) libfann-dev liblinear4 dataset-fashion-mnist

PACKAGE_GROUPS := build deb notebook test clang neon lint bench

.PHONY: $(PACKAGE_GROUPS:%=packages-%) $(PACKAGE_GROUPS:%=require-%)

$(PACKAGE_GROUPS:%=packages-%): packages-%:
	@scripts/packages.sh install $(PACKAGES_$*)

$(PACKAGE_GROUPS:%=require-%): require-%:
	@scripts/packages.sh require $(PACKAGES_$*)

# Every object waits for this folder. It asks the compiler first, since the libraries need not
# have come from packages.
$(BUILD)/obj:
	@{ $(PKG_CONFIG) --exists $(LUA_PACKAGE) readline $(LIBRARIES) && \
	  $(CC) $(LANGUAGE) $(CPPFLAGS) -fsyntax-only -include lapacke.h -include xxhash.h \
	    -include archive.h -include expat.h -x c /dev/null; } 2>/dev/null || \
	  scripts/packages.sh require $(PACKAGES_build)
	@$(PKG_CONFIG) --print-errors --exists '$(LUA_PACKAGE) >= 5.4.3' 'sqlite3 >= 3.31'
	@mkdir -p $@
