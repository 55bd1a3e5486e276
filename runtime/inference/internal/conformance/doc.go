// Package conformance holds the tests of the provider clients: one suite that
// all of them pass, and the quirks of each API. They share a package so that the
// SDKs are linked once.
package conformance
