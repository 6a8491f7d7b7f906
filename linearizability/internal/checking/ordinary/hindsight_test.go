package ordinary_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/linearizability/blocking"
	"github.com/sluice/sluice/linearizability/internal/checking/object"
	"github.com/sluice/sluice/linearizability/internal/checking/ordinary"
)

var simulations = flag.Int("simulations", 1500, "histories on which hindsight must agree with the plain model")

// simulate returns the history of a queue that follows the promises, in which each
// call takes effect some time between its lines. It may then have two results swapped.
func simulate(r *rand.Rand, capacity int, p ordinary.Promises) string {
	var words, due []string // due are the returns of calls that have taken effect
	var waiting []func() string
	var items []int
	closed, closing := false, false
	for name := 'a'; name <= 'n' || len(waiting)+len(due) > 0; {
		switch i := r.IntN(3); {
		case i == 0 && name <= 'n' && len(waiting)+len(due) < 4:
			v, op := int(name), []string{"offer", "offer", "poll", "peek", "len"}[r.IntN(5)]
			if !closing && name > 'f' && r.IntN(8) == 0 {
				op, closing = "close", true
			}
			if words = append(words, fmt.Sprintf("%c:%s", name, op)); op == "offer" {
				words[len(words)-1] += fmt.Sprint(v)
			}
			name++
			waiting = append(waiting, func() string {
				result := "ok"
				switch {
				case op == "close":
					closed = true
				case op == "len":
					result = fmt.Sprint(len(items))
				case op == "offer" && closed && p&ordinary.LatePutDropped != 0:
				case op == "offer" && (closed || len(items) == capacity && p&ordinary.DropOldest == 0), op != "offer" && len(items) == 0:
					result = "err"
				case op == "offer":
					items = append(items, v)[max(len(items)+1-capacity, 0):]
				default:
					if result = fmt.Sprint(items[0]); op == "poll" {
						items = items[1:]
					}
				}
				return fmt.Sprintf("%c=%s", v, result)
			})
		case i == 1 && len(waiting) > 0:
			j := r.IntN(len(waiting))
			due, waiting = append(due, waiting[j]()), slices.Delete(waiting, j, j+1)
		case i == 2 && len(due) > 0:
			j := r.IntN(len(due))
			words, due = append(words, due[j]), slices.Delete(due, j, j+1)
		}
	}
	var given []int
	for i, word := range words {
		if word[1] == '=' && len(word) > 3 && word[2] <= '9' {
			given = append(given, i)
		}
	}
	if len(given) > 1 {
		i, j := given[r.IntN(len(given))], given[r.IntN(len(given))]
		words[i], words[j] = words[i][:2]+words[j][2:], words[j][:2]+words[i][2:]
	}
	return strings.Join(words, " ")
}

func plain[S any](m blocking.Model[S]) object.Checker { return object.Of[S]{Model: m} }

func TestHindsightChangesNoVerdict(t *testing.T) {
	r, verdicts := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	all := []ordinary.Promises{0, ordinary.DropOldest, ordinary.CloseDropsItems, ordinary.LatePutDropped, ordinary.WeakTry | ordinary.StrictClose}
	for i := range *simulations {
		p, capacity := all[i%len(all)], 1+r.IntN(4)
		text := simulate(r, capacity, p)
		h := parse(capacity, p, text)
		got, err := p.Checker().Judge(t.Context(), h, object.SmallMemory)
		want, plainErr := plain(p.Model()).Judge(t.Context(), h, object.SmallMemory)
		if got != want || err != nil || plainErr != nil {
			t.Fatalf("%v, capacity %d, %s: legal is %v (%v), and without hindsight %v (%v)", p, capacity, text, got, err, want, plainErr)
		}
		verdicts[got]++
	}
	if t.Log(verdicts); min(verdicts[true], verdicts[false]) < *simulations/10 {
		t.Errorf("the verdicts are too one-sided to show much: %v", verdicts)
	}
}
