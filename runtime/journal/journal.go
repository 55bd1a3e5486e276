// Package journal is the durable log behind each session. It stores records as
// bytes; package event gives them their meaning.
package journal

import (
	"context"
	"errors"
	"iter"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// Store holds the journals of many sessions. It is safe for concurrent use.
type Store interface {
	// Create makes a journal that holds the given records, or fails with
	// ErrExists. The name is free text by which the owner can find it again.
	Create(ctx context.Context, id identity.SessionID, name string, records [][]byte) (Writer, error)
	// Claim returns a Writer for an existing journal, and fences every earlier one.
	Claim(ctx context.Context, id identity.SessionID) (Writer, error)
	// Read yields the records whose sequence is above after, in order and in
	// bounded memory. It holds nothing that a slow consumer could keep from
	// others. A missing journal yields ErrNotFound and a gap ErrCorrupt.
	Read(ctx context.Context, id identity.SessionID, after int64) iter.Seq2[Entry, error]
}

// Writer appends to one journal, from one goroutine at a time.
type Writer interface {
	// Append adds records after the given sequence, all or none, and returns once
	// they are on disk. A record holds no newline. It fails with ErrFenced if the
	// journal was claimed again, deleted, or does not end at after. After any
	// other error the records may or may not be there.
	Append(ctx context.Context, after int64, records [][]byte) error
}

// Entry is a stored record. The first of a journal has sequence 1.
type Entry struct {
	Sequence int64
	Data     []byte
}

var (
	// ErrNotFound reports that the store has no such journal.
	ErrNotFound = errors.New("journal not found")
	// ErrExists reports that the store has that journal already.
	ErrExists = errors.New("journal already exists")
	// ErrFenced reports that the Writer no longer owns its journal.
	ErrFenced = errors.New("journal has another writer")
	// ErrCorrupt reports a gap, an unreadable record or a contradiction.
	ErrCorrupt = errors.New("journal is corrupt")
	// ErrNewerFormat reports data that a later release wrote.
	ErrNewerFormat = errors.New("journal was written by a newer release")
)
