// Package scaling tests several manager processes on one PostgreSQL server, and
// measures what a Session costs them. `make test-postgres` runs the tests.
package scaling
