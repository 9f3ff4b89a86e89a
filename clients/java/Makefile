MVN := mvn --batch-mode --quiet

.PHONY: build lint

build: target/bot.jar

target/bot.jar: pom.xml $(wildcard src/main/java/*.java ../../proto/barpoint/v1/*.proto)
	$(MVN) package
	@touch $@

lint:
	$(MVN) spotless:check
