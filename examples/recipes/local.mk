# How other build systems use the library. tests/examples/recipes.sh runs them.

EXTRA_DIST += \
	examples/recipes/cargo/Cargo.toml \
	examples/recipes/cargo/build.rs \
	examples/recipes/cargo/src/heaptally.rs \
	examples/recipes/cargo/src/main.rs \
	examples/recipes/cmake/CMakeLists.txt \
	examples/recipes/in-tree/host.mk \
	examples/recipes/meson/meson.build \
	examples/recipes/meson/meson_options.txt
