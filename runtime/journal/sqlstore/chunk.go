package sqlstore

import (
	"bytes"
	"fmt"
)

// maxChunkBytes splits a large append, so that no reader needs all of it at
// once. A larger record gets a chunk of its own.
const maxChunkBytes = 256 << 10

var newline = []byte{'\n'}

// chunk is one row: consecutive records, each followed by a newline.
type chunk struct {
	first, last int64
	records     []byte
}

// pack copies the records that follow the given sequence into chunks, and
// returns their size without the newlines.
func pack(after int64, records [][]byte) (chunks []chunk, size int, err error) {
	for len(records) > 0 {
		count, length := fit(records)
		c := chunk{first: after + 1, last: after + int64(count), records: make([]byte, 0, length)}
		for i, record := range records[:count] {
			if bytes.Contains(record, newline) {
				return nil, 0, fmt.Errorf("record %d holds a newline", c.first+int64(i))
			}
			c.records = append(append(c.records, record...), '\n')
		}
		chunks, size = append(chunks, c), size+length-count
		after, records = c.last, records[count:]
	}
	return chunks, size, nil
}

// fit returns how many of the records go into the next chunk, and its length.
func fit(records [][]byte) (count, length int) {
	for _, record := range records {
		if count > 0 && length+len(record)+1 > maxChunkBytes {
			break
		}
		count, length = count+1, length+len(record)+1
	}
	return count, length
}

// whole reports whether the chunk holds just the records that it claims to.
func (c chunk) whole() bool {
	return bytes.HasSuffix(c.records, newline) && int64(bytes.Count(c.records, newline)) == c.last-c.first+1
}
