.PHONY: build run dist lint test test-real test-backends test-python test-install test-dist test-api fuzz test-all soak bench
# The suites time things and share one target folder.
.NOTPARALLEL:

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
SUITE := cargo test --workspace --locked --test suite
REAL := scripts/with-corpus scripts/with-servers
COMPUTE := scripts/with-cluster scripts/with-kubernetes
CLIENTS := scripts/with-prometheus scripts/with-oidc scripts/with-mcp-clients scripts/with-agent-clients scripts/with-loaders scripts/with-browser

build:
	cargo build --release --locked

run:
	cargo run --release --locked -p skillyard -- serve

# The release archive, the npm package and the wheel, in dist/.
dist:
	scripts/dist

# With `ring` beside `aws-lc-rs`, rustls cannot choose a provider and panics at first use.
lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --workspace --all-targets --no-default-features --locked -- -D warnings
	@tree=$$(cargo tree --workspace --locked --prefix none) || exit; \
	if echo "$$tree" | grep -q '^ring '; then \
		cargo tree --workspace --locked -i ring; \
		echo 'error: a dependency turns on `ring`' >&2; exit 1; \
	fi
	@tree=$$(cargo tree -p skillyard --no-default-features --locked -e normal --prefix none) || exit; \
	if echo "$$tree" | grep -E '^(actix|sea-orm|sqlx|object_store|redis)'; then \
		echo "error: the client-only build links a server's library" >&2; exit 1; \
	fi

# Needs only Rust and a C compiler.
test:
	cargo test --workspace --locked

# The parts of the suite that lean most on the database, or that cross from one service to another.
APART := durability:: events:: first_run:: identity:: links:: mcp::http openapi:: races:: sign_in:: stream:: web:: workloads::

# The tests that need real servers or real skills, then those parts on separate services.
test-real: test-python
	$(CLIENTS) $(COMPUTE) $(REAL) sh -c '$(SUITE) -- --ignored && SKILLYARD_TEST_BACKEND=replicas $(SUITE) -- $(APART)'
	SKILLYARD_BIN="$(TARGET)/debug/test-skillyard" scripts/test-dist
	SKILLYARD_BIN="$(TARGET)/debug/test-skillyard" scripts/test-api short

# The whole suite on Postgres and S3: in one process, then on separate services, which takes twice as long.
test-backends:
	scripts/with-servers sh -c 'SKILLYARD_TEST_BACKEND=postgres $(SUITE) && SKILLYARD_TEST_BACKEND=replicas $(SUITE)'

PYTEST := scripts/with-corpus scripts/with-loaders scripts/test-python

test-python:
	$(SUITE) --no-run
	SKILLYARD_BIN="$(TARGET)/debug/test-skillyard" $(PYTEST)

# Builds everything again from the committed sources, which takes minutes.
test-install:
	scripts/test-install

test-dist: dist
	scripts/test-dist
	SKILLYARD_BIN="$(TARGET)/release/skillyard" SKILLYARD_WHEEL="$$(ls -t "$$PWD"/dist/*.whl | head -n 1)" $(PYTEST)

# The fault suite at length, on release builds. `make soak SEED=7` repeats a run's faults.
SEED ?= $(shell date +%s)
soak: build
	SKILLYARD_BIN_DIR="$(TARGET)/release" SKILLYARD_TEST_SEED=$(SEED) \
		SKILLYARD_TEST_OPERATIONS=100000 SKILLYARD_TEST_FAULTS=100 \
		scripts/with-servers $(SUITE) -- --ignored --nocapture under_every_kind_of_fault

test-api: build
	SKILLYARD_BIN="$(TARGET)/release/skillyard" scripts/test-api long

fuzz:
	scripts/fuzz

test-all: test test-real test-backends test-install test-dist test-api fuzz soak

# The driver only starts and times other programs, so it shares the tests' debug build.
bench: build
	scripts/dist wheel
	SKILLYARD_BIN="$(TARGET)/release/skillyard" SKILLYARD_WHEEL="$$(ls -t "$$PWD"/dist/*.whl | head -n 1)" \
		scripts/with-agent-clients scripts/with-mlflow $(REAL) cargo bench --workspace --locked --profile dev --bench compare
