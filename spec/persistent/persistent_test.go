package persistent_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/sluice/sluice/spec/persistent"
)

func TestEveryVersionKeepsItsContents(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	tables, wants := []persistent.Map[int, int]{{}}, []map[int]int{{}}
	for i := range 500 {
		from, key, value := max(0, i-r.IntN(2)), r.IntN(60), r.IntN(3)
		want := maps.Clone(wants[from])
		want[key] = value
		tables, wants = append(tables, tables[from].Set(key, value)), append(wants, want)
		if r.IntN(2) == 0 { // so that later versions build on what this one has worked out
			tables[i+1].Fingerprint(persistent.FingerprintOf)
		}
	}
	for i, table := range tables {
		if got := maps.Collect(table.All()); !maps.Equal(got, wants[i]) {
			t.Fatalf("version %d holds %v, want %v", i, got, wants[i])
		}
		var rebuilt persistent.Map[int, int]
		for key := range 60 {
			got, found := table.Get(key)
			if want, ok := wants[i][key]; got != want || found != ok {
				t.Fatalf("version %d: Get(%d) = %d, %t, want %d, %t", i, key, got, found, want, ok)
			}
			if found {
				rebuilt = rebuilt.Set(key, got)
			}
		}
		for j, other := range tables {
			if same := rebuilt.Fingerprint(persistent.FingerprintOf) == other.Fingerprint(persistent.FingerprintOf); same != maps.Equal(wants[i], wants[j]) {
				t.Fatalf("versions %d and %d: same fingerprint is %t", i, j, same)
			}
		}
	}
}
