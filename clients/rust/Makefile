.PHONY: build lint

build:
	cargo build

lint:
	cargo fmt --check
	cargo clippy -- -D warnings
