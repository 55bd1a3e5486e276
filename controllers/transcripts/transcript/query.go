package transcript

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rigger-dev/rigger/runtime/identity"
)

// Query chooses records. The zero Query takes all that the journal holds.
type Query struct {
	// After is the sequence of the last record that the reader has already.
	After int64
	// Limit is the most records to return, drafts not counted. Zero is no limit.
	Limit int64
	// Agent, if set, leaves out what is about other agents or the whole Session.
	Agent identity.AgentID
	// Follow goes on until the Session has finished, and adds drafts.
	Follow bool
	// UID, if set, refuses another Session that has taken the name.
	UID types.UID
}

func (q Query) values() url.Values {
	return url.Values{
		"after":  {strconv.FormatInt(q.After, 10)},
		"limit":  {strconv.FormatInt(q.Limit, 10)},
		"agent":  {string(q.Agent)},
		"follow": {strconv.FormatBool(q.Follow)},
		"uid":    {string(q.UID)},
	}
}

// ParseQuery reads a Query from the parameters of a URL.
func ParseQuery(values url.Values) (Query, error) {
	var errs []error
	count := func(name string) int64 {
		text := values.Get(name)
		n, err := strconv.ParseInt(text, 10, 64)
		if text != "" && (err != nil || n < 0) {
			errs = append(errs, fmt.Errorf("%s is %.32q; give a whole number, 0 or more", name, text))
		}
		return n
	}
	q := Query{After: count("after"), Limit: count("limit"), Agent: identity.AgentID(values.Get("agent")), UID: types.UID(values.Get("uid"))}
	if text := values.Get("follow"); text != "" {
		var err error
		if q.Follow, err = strconv.ParseBool(text); err != nil {
			errs = append(errs, fmt.Errorf("follow is %.32q; give true or false", text))
		}
	}
	return q, errors.Join(errs...)
}
