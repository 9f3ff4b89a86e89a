.PHONY: build lint

build: bot

bot: bot.go go.mod go.sum $(wildcard ../../proto/barpoint/v1/*.proto)
	go generate bot.go
	go build -o $@ bot.go
	touch $@

lint: build
	gofmt -d bot.go
	test -z "$$(gofmt -l bot.go)"
	go vet bot.go
