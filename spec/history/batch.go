package history

import (
	"bufio"
	"bytes"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/sluice/sluice/spec"
)

// A batch is lines that have been read and not yet decoded.
type batch struct {
	text     []byte
	lines    []line
	decoders [4]decoder
}

type line struct {
	number     int
	start, end int // in the batch's text
	event      Event
	call       spec.Call // room for the event's
	err        error
}

// read adds the next line, unless it is blank. Unlike a bufio.Scanner it reports
// a failed read at once, so that the stump of a line is never taken for bad JSON.
func (b *batch) read(r *bufio.Reader, number int) (err error) {
	start := len(b.text)
	for err = bufio.ErrBufferFull; err == bufio.ErrBufferFull; {
		var part []byte
		part, err = r.ReadSlice('\n')
		if len(b.text)-start+len(bytes.TrimRight(part, "\r\n")) > MaxLineBytes {
			return errLongLine
		}
		b.text = append(b.text, part...)
	}
	switch {
	case err != nil && err != io.EOF:
	case len(content(b.text[start:])) == 0:
		b.text = b.text[:start]
	default:
		b.lines = append(b.lines, line{number: number, start: start, end: len(b.text)})
	}
	return err
}

// content trims a line. Files joined end to end keep their byte-order marks.
func content(line []byte) []byte { return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))) }

// decode empties the batch, and returns its lines, decoded. They are good until
// the next read.
func (b *batch) decode() []line {
	const fewest = 256 // lines that are worth a goroutine
	lines, text := b.lines, b.text
	b.lines, b.text = b.lines[:0], b.text[:0]
	if len(lines) <= fewest {
		b.decoders[0].lines(text, lines)
		return lines
	}
	var workers sync.WaitGroup
	share := max(fewest, len(lines)/min(runtime.GOMAXPROCS(0), len(b.decoders))+1)
	for i, some := range slices.Collect(slices.Chunk(lines, share)) {
		workers.Go(func() { b.decoders[i].lines(text, some) })
	}
	workers.Wait()
	return lines
}

func (d *decoder) lines(text []byte, lines []line) {
	for i := range lines {
		l := &lines[i]
		if line := content(text[l.start:l.end]); d.quick(line, &l.event, &l.call) {
			l.err = l.event.validate()
		} else {
			l.event, l.err = d.event(line)
		}
		if l.err != nil {
			return
		}
		l.event.Line = l.number
	}
}
