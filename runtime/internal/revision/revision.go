// Package revision hashes definitions.
package revision

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
)

// Of hashes a value's JSON form. Journals store revisions, so the form of a
// hashed type must never change: a new field has to be omitted when unset.
func Of(value any) (string, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("compute the revision: %w", err)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]), nil
}
