package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/rigger-dev/rigger/runtime/identity"
)

func BenchmarkSQLite(b *testing.B) { benchmark(b, newFile) }

func benchmark(b *testing.B, newAddress backend) {
	b.Helper()
	for _, atOnce := range []int{1, 64} {
		b.Run(fmt.Sprint("sessions/at-once=", atOnce), func(b *testing.B) {
			s := mustOpen(b, newAddress(b))
			var sessions errgroup.Group
			sessions.SetLimit(atOnce)
			b.ResetTimer()
			for range b.N {
				sessions.Go(func() error { return writeSession(b.Context(), s) })
			}
			require.NoError(b, sessions.Wait())
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "sessions/s")
		})
	}
	for _, length := range []int64{1_000, 10_000} {
		s := mustOpen(b, newAddress(b))
		w := create(b, s, "a")
		for after := int64(0); after < length; after += int64(len(typicalAppend)) {
			require.NoError(b, w.Append(b.Context(), after, typicalAppend))
		}
		b.Run(fmt.Sprint("read/records=", length), func(b *testing.B) { benchmarkRead(b, s, 0) })
		b.Run(fmt.Sprint("tail/records=", length), func(b *testing.B) { benchmarkRead(b, s, length-1) })
	}
}

var typicalAppend = slices.Repeat(filler(200), 8)

// writeSession makes the commits of a short session: a create and five appends.
func writeSession(ctx context.Context, s *Store) error {
	id := uuid.NewString()
	w, err := s.Create(ctx, identity.SessionID(id), "ns/"+id, typicalAppend)
	for i := 1; i <= 5 && err == nil; i++ {
		err = w.Append(ctx, int64(i*len(typicalAppend)), typicalAppend)
	}
	return err
}

func benchmarkRead(b *testing.B, s *Store, after int64) {
	b.Helper()
	for b.Loop() {
		for _, err := range s.Read(b.Context(), "a", after) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
