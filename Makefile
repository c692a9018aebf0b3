.PHONY: build run lint test test-real test-install test-all bench
# The suites time things and share one target folder.
.NOTPARALLEL:

SUITE := cargo test --workspace --locked --test suite
REAL := scripts/with-corpus scripts/with-servers
CLIENTS := scripts/with-oidc scripts/with-mcp-clients scripts/with-agent-clients

build:
	cargo build --release --locked

run:
	cargo run --release --locked -p skillyard -- serve

# With `ring` beside `aws-lc-rs`, rustls cannot choose a provider and panics at first use.
lint:
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	@tree=$$(cargo tree --workspace --locked --prefix none) || exit; \
	if echo "$$tree" | grep -q '^ring '; then \
		cargo tree --workspace --locked -i ring; \
		echo 'error: a dependency turns on `ring`' >&2; exit 1; \
	fi

# Needs only Rust and a C compiler.
test:
	cargo test --workspace --locked

# The tests that need real servers or real skills, then the whole suite again on Postgres and S3.
test-real:
	$(CLIENTS) $(REAL) sh -c '$(SUITE) -- --ignored && SKILLYARD_TEST_BACKEND=postgres $(SUITE)'

# Builds everything again from the committed sources, which takes minutes.
test-install:
	scripts/test-install

test-all: test test-real test-install

# The driver only starts and times other programs, so it shares the tests' debug build.
bench: build
	SKILLYARD_BIN="$(abspath $(or $(CARGO_TARGET_DIR),target))/release/skillyard" \
		$(REAL) cargo bench --workspace --locked --profile dev --bench compare
