package transcripts

import (
	"bufio"
	"context"
	"net/http"
	"sync"
	"time"
)

const (
	bufferBytes = 32 << 10
	// flushDelay lets the lines of a commit, or a model's next words, share a packet.
	flushDelay = 5 * time.Millisecond
	// keepAlive is shorter than the idle timeouts of common load balancers.
	keepAlive = 20 * time.Second
	// lastWords is how long a reader has to take the rest of a log that must end.
	lastWords = time.Second
)

// stream writes the lines of a response. It sends each soon, whether or not
// another follows, and a blank one while there is nothing to say.
type stream struct {
	response *http.ResponseController
	written  chan struct{}
	closing  chan struct{}
	tending  sync.WaitGroup

	mu     sync.Mutex
	buffer *bufio.Writer
}

// openStream sends the headers. Once ctx has ended, no write blocks for long.
func openStream(ctx context.Context, w http.ResponseWriter) *stream {
	s := &stream{
		response: http.NewResponseController(w),
		written:  make(chan struct{}, 1),
		closing:  make(chan struct{}),
		buffer:   bufio.NewWriterSize(w, bufferBytes),
	}
	// A blank line gets the headers through proxies.
	_ = s.writeLine(nil)
	s.tending.Go(s.tend)
	s.tending.Go(func() {
		select {
		case <-ctx.Done():
			_ = s.response.SetWriteDeadline(time.Now().Add(lastWords))
		case <-s.closing:
		}
	})
	return s
}

// writeLine blocks while the reader is behind, and fails once it has gone.
func (s *stream) writeLine(line []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case s.written <- struct{}{}:
	default:
	}
	if _, err := s.buffer.Write(line); err != nil {
		return err
	}
	return s.buffer.WriteByte('\n')
}

func (s *stream) tend() {
	for {
		select {
		case <-s.written:
			time.Sleep(flushDelay)
			s.flush()
		case <-time.After(keepAlive):
			_ = s.writeLine(nil)
		case <-s.closing:
			return
		}
	}
}

// flush leaves a failure for the next writeLine to report.
func (s *stream) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.buffer.Flush() == nil {
		_ = s.response.Flush()
	}
}

// close sends what is left. Nothing touches the response afterwards.
func (s *stream) close() {
	s.flush()
	close(s.closing)
	s.tending.Wait()
}
