package sqlstore

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/rigger-dev/rigger/runtime/identity"
	"github.com/rigger-dev/rigger/runtime/journal"
)

// maxLabelBytes keeps ids and names within what PostgreSQL can index.
const maxLabelBytes = 1024

// A write that passes its check leaves a fresh token in last_write, and its
// chunks go in only where they find that token.
const (
	insertJournal = `
		INSERT INTO journals (id, name, created_at, epoch, last_write, sequence, bytes)
		VALUES ($1, $2, $3, $4, $4, $5, $6) ON CONFLICT (id) DO NOTHING`
	advanceJournal = `
		UPDATE journals SET last_write = $4, sequence = $5, bytes = bytes + $6
		WHERE id = $1 AND epoch = $2 AND sequence = $3`
	insertChunk = `
		INSERT INTO chunks (journal, first_sequence, last_sequence, records)
		SELECT number, $3, $4, $5 FROM journals WHERE id = $1 AND last_write = $2`
	claimJournal = `UPDATE journals SET epoch = $2 WHERE id = $1`
	rekeyJournal = `
		UPDATE journals SET id = $2, epoch = $3
		WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM journals WHERE id = $2)`
	deleteJournal = `DELETE FROM journals WHERE id = $1`
)

// Create implements [journal.Store]. The id and the name are text of at most
// 1,024 bytes.
func (s *Store) Create(
	ctx context.Context, id identity.SessionID, name string, records [][]byte,
) (journal.Writer, error) {
	w, err := s.create(ctx, Info{ID: id, Name: name, CreatedAt: time.Now()}, records)
	return w, wrap("create", id, err)
}

func (s *Store) create(ctx context.Context, info Info, records [][]byte) (journal.Writer, error) {
	if err := errors.Join(s.checkConnected(), checkLabel("id", string(info.ID)), checkLabel("name", info.Name)); err != nil {
		return nil, err
	}
	chunks, size, err := pack(0, records)
	if err != nil {
		return nil, err
	}
	w := &writer{commits: s.commits, id: info.ID, epoch: newToken()}
	insert := stmt(insertJournal, string(w.id), info.Name, info.CreatedAt.UnixMicro(), w.epoch, len(records), size)
	err = s.commits.commit(ctx, &change{
		journal: w.id, statements: w.withChunks(insert, w.epoch, chunks), bytes: size, refusal: journal.ErrExists,
	})
	if err != nil {
		return nil, err
	}
	return w, nil
}

// Claim implements [journal.Store].
func (s *Store) Claim(ctx context.Context, id identity.SessionID) (journal.Writer, error) {
	w := &writer{commits: s.commits, id: id, epoch: newToken()}
	if err := s.exec(ctx, id, journal.ErrNotFound, stmt(claimJournal, string(id), w.epoch)); err != nil {
		return nil, wrap("claim", id, err)
	}
	return w, nil
}

// Rekey moves a journal to a new id and fences its writers. It fails with
// [journal.ErrNotFound] if there is none under oldID, and otherwise with
// [journal.ErrExists] if there is one under newID.
func (s *Store) Rekey(ctx context.Context, oldID, newID identity.SessionID) error {
	if err := checkLabel("id", string(newID)); err != nil {
		return wrap("rekey", oldID, err)
	}
	err := s.exec(ctx, oldID, journal.ErrExists, stmt(rekeyJournal, string(oldID), string(newID), newToken()))
	if errors.Is(err, journal.ErrExists) {
		if _, err := s.stat(ctx, oldID); err != nil {
			return wrap("rekey", oldID, err)
		}
	}
	return wrap("rekey", oldID, err)
}

// Delete removes a journal, if there is one, and fences its writers.
func (s *Store) Delete(ctx context.Context, id identity.SessionID) error {
	return wrap("delete", id, s.exec(ctx, id, nil, stmt(deleteJournal, string(id))))
}

// exec commits one statement, and returns refusal if it touched no row.
func (s *Store) exec(ctx context.Context, id identity.SessionID, refusal error, st statement) error {
	if err := s.checkConnected(); err != nil {
		return err
	}
	return s.commit(ctx, id, refusal, st)
}

// commit is exec for the statements that connect the store.
func (s *Store) commit(ctx context.Context, id identity.SessionID, refusal error, st statement) error {
	return s.commits.commit(ctx, &change{journal: id, statements: []statement{st}, refusal: refusal})
}

// writer may append for as long as its journal's row holds its epoch.
type writer struct {
	commits *committer
	id      identity.SessionID
	epoch   int64
}

// Append implements [journal.Writer].
func (w *writer) Append(ctx context.Context, after int64, records [][]byte) error {
	chunks, size, err := pack(after, records)
	if err != nil {
		return wrap("append to", w.id, err)
	}
	token := newToken()
	advance := stmt(advanceJournal, string(w.id), w.epoch, after, token, after+int64(len(records)), size)
	return wrap("append to", w.id, w.commits.commit(ctx, &change{
		journal: w.id, statements: w.withChunks(advance, token, chunks), bytes: size, refusal: journal.ErrFenced,
	}))
}

// withChunks follows the statement that leaves the token with those that need it.
func (w *writer) withChunks(check statement, token int64, chunks []chunk) []statement {
	statements := append(make([]statement, 0, 1+len(chunks)), check)
	for _, c := range chunks {
		statements = append(statements, stmt(insertChunk, string(w.id), token, c.first, c.last, c.records))
	}
	return statements
}

// newToken returns 63 random bits. Unlike a counter they do not recur when a
// journal is created again or a database is restored.
func newToken() int64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return int64(binary.LittleEndian.Uint64(random[:]) >> 1)
}

func checkLabel(field, value string) error {
	if len(value) > maxLabelBytes || !utf8.ValidString(value) || strings.ContainsRune(value, 0) {
		return fmt.Errorf("the %s must be UTF-8 without NUL, of at most %d bytes", field, maxLabelBytes)
	}
	return nil
}

// wrap names the action and the journal in an error, if there is one.
func wrap(action string, id identity.SessionID, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s journal %.100q: %w", action, id, err)
}
