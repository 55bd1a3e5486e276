package v1alpha1

import "time"

// Duration is a length of time such as "90s", "5m" or "1h30m". It stays text
// until it is used, so a malformed one cannot keep an object from being decoded.
// +kubebuilder:validation:MaxLength=32
type Duration string

// Parse returns the length of time, which is zero for an empty Duration.
func (d Duration) Parse() (time.Duration, error) {
	if d == "" {
		return 0, nil
	}
	return time.ParseDuration(string(d))
}
