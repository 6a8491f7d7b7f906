package script

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluice/sluice/spec"
	"github.com/sluice/sluice/spec/history"
)

// A saved schedule is JSON Lines: a header, and then a line for each step.
// docs/schedules.md defines it.

const scheduleFormat = 2

// In format 1 the clock moved on by this much, and the header did not say so.
const format1QuietTime = time.Second

type headerLine struct {
	Schedule  int    `json:"schedule"`
	Name      string `json:"name"`
	Dialect   string `json:"dialect"`
	QuietTime int64  `json:"stretch_ns,omitzero"`
}

type stepLine struct {
	Burst    int            `json:"burst"`
	Client   int            `json:"client"`
	Event    *history.Event `json:"step,omitempty"`
	Parked   spec.ID        `json:"cancel_parked,omitzero"`
	After    int64          `json:"after_ns,omitzero"`
	Timeout  int            `json:"timeout,omitzero"`
	Switches []Switch       `json:"switches,omitempty"`
}

// Write saves s with its switches.
func (s Script) Write(w io.Writer) error {
	data, err := json.Marshal(headerLine{scheduleFormat, s.Name, s.Dialect.String(), int64(s.QuietTime)})
	for i, burst := range s.Bursts {
		for _, step := range burst {
			event := history.Event{Kind: history.Cancel, ID: step.Cancel}
			if step.Cancel == 0 {
				event = step.Event()
			}
			event.Client = 0
			l := stepLine{Burst: i + 1, Client: step.Client, Event: &event, After: int64(step.After), Timeout: step.Timeout, Switches: step.Switches}
			if step.Cancel < 0 {
				l.Event, l.Parked = nil, -step.Cancel
			}
			line, lineErr := json.Marshal(l)
			data, err = append(append(data, '\n'), line...), errors.Join(err, lineErr)
		}
	}
	if err == nil {
		_, err = w.Write(append(data, '\n'))
	}
	return err
}

// Read reads what [Script.Write] wrote. The error is a [*history.Error].
func Read(r io.Reader, file string) (Script, error) {
	var s Script
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, history.MaxLineBytes)
	made := map[spec.ID]bool{}
	for number := 1; lines.Scan(); number++ {
		var err error
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		} else if s.Scheduled {
			err = s.readStep(lines.Bytes(), made)
		} else {
			err = s.readHeader(lines.Bytes())
		}
		if err != nil {
			return s, &history.Error{File: file, Line: number, Err: err}
		}
	}
	if err := lines.Err(); err != nil {
		return s, &history.Error{File: file, Err: err}
	} else if len(s.Bursts) == 0 {
		return s, &history.Error{File: file, Err: errors.New("there is no step in it")}
	}
	return s, nil
}

func (s *Script) readHeader(line []byte) (err error) {
	var h headerLine
	if json.Unmarshal(line, &h) != nil || h.Schedule == 0 {
		return errors.New(`this is no saved schedule, which starts with a line such as {"schedule":2}`)
	} else if h.Schedule < 0 || h.Schedule > scheduleFormat {
		return fmt.Errorf("the schedule has format %d, and this version of sluice reads up to %d", h.Schedule, scheduleFormat)
	}
	if s.Name, s.Scheduled, s.QuietTime = h.Name, true, time.Duration(h.QuietTime); h.Schedule == 1 {
		s.QuietTime = format1QuietTime
	} else if s.QuietTime < 0 || s.QuietTime > 24*time.Hour {
		return errors.New(`"stretch_ns" must be from 0 to a day`)
	}
	s.Dialect, err = spec.ParseDialect(h.Dialect)
	return err
}

func (s *Script) readStep(line []byte, made map[spec.ID]bool) error {
	var l stepLine
	if err := json.Unmarshal(line, &l, json.RejectUnknownMembers(true)); err != nil {
		return err
	}
	step := Step{Client: l.Client, Switches: l.Switches, After: time.Duration(l.After), Timeout: l.Timeout}
	switch e := l.Event; {
	case l.After < 0 || step.After > 24*time.Hour || l.Timeout < 0 || l.Timeout > 100:
		return errors.New(`"after_ns" must be from 0 to a day, and "timeout" from 0 to 100`)
	case e == nil && l.Parked > 0:
		step.Cancel = -l.Parked
	case e == nil || e.Kind != history.Call && e.Kind != history.Cancel:
		return errors.New(`"step" must be a call or a cancel`)
	case l.Client < 0:
		return errors.New(`"client" must not be negative`)
	case e.Kind == history.Cancel:
		step.Cancel = e.ID
	case made[e.ID]:
		return fmt.Errorf("duplicate id %d", e.ID)
	default:
		step.Call, step.Cancelled, made[e.ID] = *e.Call, e.Cancelled, true
	}
	for _, sw := range l.Switches {
		if sw.At < 0 || sw.To < 1 {
			return errors.New(`a switch needs "at" from 0 and "to" from 1`)
		}
	}
	if l.Burst == len(s.Bursts)+1 {
		s.Bursts = append(s.Bursts, nil)
	} else if l.Burst != len(s.Bursts) || l.Burst == 0 {
		return fmt.Errorf("burst %d is out of order: they count up from 1", l.Burst)
	}
	s.Bursts[l.Burst-1] = append(s.Bursts[l.Burst-1], step)
	return nil
}
