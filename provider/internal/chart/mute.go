package chart

import (
	"io"
	"log"
	"sync"
)

var muted struct {
	sync.Mutex
	holders int
	output  io.Writer
}

// muteHelm silences the standard logger until the returned function is called. Helm has no other
// switch for its warnings, which quote values, and Pulumi shows whatever a plugin prints.
func muteHelm() (unmute func()) {
	muted.Lock()
	defer muted.Unlock()
	if muted.holders++; muted.holders == 1 {
		muted.output = log.Writer()
		log.SetOutput(io.Discard)
	}
	return func() {
		muted.Lock()
		defer muted.Unlock()
		if muted.holders--; muted.holders == 0 {
			log.SetOutput(muted.output)
		}
	}
}
