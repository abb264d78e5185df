package loadbalancer

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

func at(second int) time.Time { return time.Unix(1e9+int64(second), 0).UTC() }

// history reads lines such as "built 3, deployed 5".
func history(text string) (lines []lbc.LogLine) {
	stages := map[string]lbc.Stage{"built": lbc.Built, "deployed": lbc.Deployed, "failed": lbc.Failed}
	for item := range strings.SplitSeq(text, ", ") {
		var stage string
		var second int
		if _, err := fmt.Sscan(item, &stage, &second); err == nil {
			lines = append(lines, lbc.LogLine{Time: at(second), Stage: stages[stage]})
		}
	}
	return lines
}

func TestOnlyAnAttemptThatShowsAfterTheChangeCounts(t *testing.T) {
	// The change is written at 10, and the wait begins at 11.
	for name, c := range map[string]struct {
		log, event, last string
		underWay, proven bool
		failingSince     time.Time
	}{
		"silence":                          {},
		"an older success":                 {log: "built 1, deployed 3", event: "deployed 3"},
		"an older attempt that ends later": {log: "built 9, deployed 13", event: "deployed 14"},
		"the first attempt":                {log: "built 11, deployed 13", last: "deployed 13"},
		"one that follows another":         {log: "built 9, deployed 13, built 14, deployed 16", last: "deployed 16", proven: true},
		"one that may follow no other":     {log: "built 9, deployed 11, built 12, deployed 16", last: "deployed 16"},
		"failures":                         {log: "failed 9, failed 11, built 12, failed 14", last: "failed 14", failingSince: at(11)},
		"a retry":                          {log: "failed 12, built 13", last: "failed 12", underWay: true, failingSince: at(12)},
		"a success after a failure":        {log: "failed 12, built 13, deployed 15", event: "failed 12", last: "deployed 15", proven: true},
		"a failure after a success":        {log: "built 12, deployed 15, failed 15", last: "failed 15", failingSince: at(15)},
		"an end that a rotation took":      {log: "built 12", event: "deployed 15", last: "deployed 15"},
		"an attempt that a rotation took":  {log: "built 1, deployed 3", event: "deployed 15", last: "deployed 15"},
		"a failure that is not logged":     {log: "built 1, deployed 9", event: "failed 10", last: "failed 10", failingSince: at(10)},
	} {
		only := func(text string) lbc.LogLine { return append(history(text), lbc.LogLine{})[0] }
		want := outcome{last: only(c.last), underWay: c.underWay, proven: c.proven, failingSince: c.failingSince}
		assert.Equal(t, want, judge(history(c.log), only(c.event), at(10), at(11)), name)
	}
}

func TestALogKeepsEachLineOnceAndStopsAskingForACompleteSecond(t *testing.T) {
	text := func(seconds ...int) (log []byte) {
		for _, second := range seconds {
			log = fmt.Appendf(log, `{"ts":%q,"logger":"controllers.ingress","msg":"successfully deployed model"}`+"\n", at(second).Format(time.RFC3339))
		}
		return log
	}
	log := podLog{next: at(0)}
	log.add(text(1, 2))
	assert.Equal(t, at(2), log.next)
	log.add(text(2, 2))
	assert.Equal(t, at(3), log.next)
	log.add(text(7))
	// The log has been rotated.
	log.add(nil)
	log.add(text(9))

	var seconds []time.Time
	for _, line := range log.lines {
		seconds = append(seconds, line.Time)
	}
	assert.Equal(t, []time.Time{at(1), at(2), at(2), at(7), at(9)}, seconds)
}
