.PHONY: build lint

build: dist/bot.js

dist/bot.js: bot.ts buf.gen.yaml tsconfig.json node_modules/.installed $(wildcard ../../proto/barpoint/v1/*.proto)
	npm run --silent build
	@touch $@

node_modules/.installed: package.json
	npm install --no-audit --no-fund
	@touch $@

lint: build
	npm run --silent lint
