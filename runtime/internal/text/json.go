package text

import (
	"bytes"
	"encoding/json"
)

// JSON is json.Marshal without the escapes meant for HTML, which cost a model
// tokens and a journal bytes.
func JSON(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
