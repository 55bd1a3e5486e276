package event

// Limits bound one session.
type Limits struct {
	// Depth is the number of levels, the primers' included.
	Depth int `json:"depth"`
	// Quota is the number of children that the session may ever start.
	Quota      int   `json:"quota"`
	ModelCalls int64 `json:"modelCalls"`
	// Tokens is zero where there is no bound.
	Tokens int64 `json:"tokens,omitempty"`
}

// Tighten returns l, lowered wherever other sets a smaller limit.
func (l Limits) Tighten(other Limits) Limits {
	return Limits{
		Depth:      tighter(l.Depth, other.Depth),
		Quota:      tighter(l.Quota, other.Quota),
		ModelCalls: tighter(l.ModelCalls, other.ModelCalls),
		Tokens:     tighter(l.Tokens, other.Tokens),
	}
}

func tighter[T int | int64](limit, other T) T {
	if other > 0 && (limit == 0 || other < limit) {
		return other
	}
	return limit
}
