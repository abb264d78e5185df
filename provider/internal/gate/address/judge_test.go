package address

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/lbc"
)

var write = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return write.Add(time.Duration(second) * time.Second) }

// logOf writes a log from words such as built@2, which give a line and its second, counted from the write.
func logOf(words string) []byte {
	var log strings.Builder
	for word := range strings.FieldsSeq(words) {
		what, when, _ := strings.Cut(word, "@")
		var second int
		_, _ = fmt.Sscan(when, &second)
		fields := `"msg":"Reconciler error","controller":"ingress","namespace":"default","name":"app","error":"` + what + `"`
		switch what {
		case "built":
			fields = `"logger":"controllers.ingress","msg":"successfully built model","model":"{\"id\":\"default/app\"}"`
		case "deployed":
			fields = `"logger":"controllers.ingress","msg":"successfully deployed model","ingressGroup":"default/app"`
		case "other":
			fields = `"logger":"controllers.service","msg":"successfully built model","model":"{\"id\":\"default/app\"}"`
		}
		fmt.Fprintf(&log, "{\"ts\":%q,%s}\n", at(second).Format(time.RFC3339), fields)
	}
	return []byte(log.String())
}

func TestWhichAttemptIsAboutTheObjectAsItIs(t *testing.T) {
	for name, c := range map[string]struct {
		log      string
		now      int
		noLeader bool
		want     string
	}{
		"nothing yet":                     {log: "built@-9 deployed@-8", now: 10, want: "wait"},
		"a first success":                 {log: "built@1 deployed@2", now: 4, want: "wait"},
		"with none after it":              {log: "built@1 deployed@2 other@3", now: 6, want: "success"},
		"one whose build was slow":        {log: "built@6 deployed@7", now: 15, want: "wait"},
		"one that was built before":       {log: "built@-1 deployed@5", now: 30, want: "wait"},
		"and the one that follows it":     {log: "built@-1 deployed@5 built@5 deployed@6", now: 6, want: "success"},
		"a success with another after it": {log: "built@0 deployed@1 built@2", now: 30, want: "wait"},
		"a success and then a failure":    {log: "built@0 deployed@1 new@1 new@3 new@6", now: 9, want: "new"},
		"a failure and then a long build": {log: "old@0 built@1", now: 30, want: "wait"},
		"a failure and then a success":    {log: "old@0 built@1 deployed@3", now: 7, want: "success"},
		"a failure that may pass":         {log: "new@0 new@2 new@4", now: 5, want: "wait"},
		"a lone one after a long backoff": {log: "old@-400 new@1", now: 9, want: "new"},
		"failures while deploying":        {log: "built@0 new@2 built@3 new@5 built@9", now: 10, want: "new"},
		"a requeue":                       {log: "built@1 built@16", now: 25, want: "wait"},
		"a write that calls for none":     {log: "built@-9 deployed@-8", now: 45, want: "success"},
		"which does not mend a failure":   {log: "old@-9", now: 45, want: "old"},
		"silence with no leader":          {log: "built@-9 deployed@-8", now: 3000, noLeader: true, want: "wait"},
	} {
		log := podLog{reached: at(-1000)}
		// The second read has the first one's last second again.
		log.add(logOf(c.log))
		log.add(logOf(c.log))
		e := evidence{now: at(c.now), written: write, logged: true, attempts: attemptsIn(log.lines, kindIngress, "default/app")}
		if !c.noLeader {
			e.idleSince = at(-100)
		}
		got := "wait"
		if result, known := e.outcome(); known {
			got = map[bool]string{true: "success", false: result.failure}[result.failure == ""]
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestEventsAloneProveLess(t *testing.T) {
	known := func(second, now int) bool {
		_, known := evidence{now: at(now), written: write, attempts: []attempt{{shown: at(second), ended: at(second)}}}.outcome()
		return known
	}
	assert.False(t, known(1, 10))
	assert.True(t, known(1, 21))
	assert.False(t, known(-5, 600), "the events may have been used up")
}

func TestOnlyTheProgramsChangesAreForeseen(t *testing.T) {
	type pairs = map[string]string
	const scheme, group = lbc.AnnotationScheme, lbc.AnnotationGroup
	live := &Object{ObjectMeta: metav1.ObjectMeta{Annotations: pairs{scheme: "by hand", group: "a"}}}
	for name, c := range map[string]struct {
		was        *Subject
		next, want pairs
	}{
		"an object that is only named": {want: live.Annotations},
		"a first preview":              {next: pairs{scheme: "new"}, want: pairs{scheme: "new"}},
		"no change":                    {was: &Subject{Annotations: pairs{group: "a"}}, next: pairs{group: "a"}, want: live.Annotations},
		"a removal":                    {was: &Subject{Annotations: pairs{group: "a"}}, want: pairs{scheme: "by hand"}},
		"an unknown":                   {was: &Subject{}, next: pairs{scheme: Unknown, group: "b"}, want: pairs{scheme: "by hand", group: "b"}},
	} {
		assert.Equal(t, c.want, live.After(c.was, Subject{Annotations: c.next}).Annotations, name)
	}
}
