# A front for CMake. Each target first installs the packages that it needs and that are missing.
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

.PHONY: all demo test clean

all:
	@cmake/install-packages cmake/packages.txt
	@test -f build/build.ninja || cmake --preset release -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS)

demo: all
	build/bin/clocl-offload -o build/demo.clocl --budget 40 examples/nbody.c -O2 -lm

test:
	@cmake/install-packages cmake/packages.txt cmake/test-packages.txt
	cmake --preset release -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS)
	ctest --test-dir build -j $(JOBS) --output-on-failure

clean:
	rm -rf build build-dev
