package kernel

import "math"

// Differs returns how TensorFlow's kernel for a stage goes wrong where sluice's does
// not, or "" if the two give the same elements. docs/differences.md lists these cases.
func Differs(stage Stage) string {
	switch s := stage.(type) {
	case *Skip:
		if s.Count > math.MaxInt32 {
			return "TensorFlow cuts the count of a skip to 32 bits"
		}
	case *Shard:
		if s.Shards > math.MaxInt32 {
			return "TensorFlow cuts the gaps of a shard to 32 bits"
		}
	case *Range:
		const reachable = 1 << 40 // elements, which would take TensorFlow days
		if n := valuesLeft(s.Start, s.Stop, s.Step); n > 0 && n < reachable {
			if last := s.Start + int64(n-1)*s.Step; (last+s.Step < last) != (s.Step < 0) {
				return "TensorFlow's range overflows after its last element, and goes on"
			}
		}
	}
	return ""
}
