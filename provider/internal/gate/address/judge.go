package address

import (
	"slices"
	"time"
)

// Neither an Ingress nor a Service says which of its specs the controller has dealt with, so that is told
// by time. The controller works on one load balancer one attempt at a time, and a write that lands
// during an attempt is followed by another at once. So an attempt that follows one that ended after the
// write is about the new spec for sure. The first to show after the write may have read the object just
// before, and counts only when no other has followed it for a while.

const (
	// shortestQuiet and longestQuiet bound that while. The longest is also for events, which do not show an attempt before its end.
	shortestQuiet, longestQuiet = 4 * time.Second, 20 * time.Second
	// failurePatience lets a fault pass that the same `up` is about to mend, or that is one of AWS's.
	failurePatience = 8 * time.Second
	// idlePatience is how long a leader that is idle may leave a write alone, before it is taken for one
	// that calls for no attempt, as a change of labels does.
	idlePatience = 45 * time.Second
	// longestBackoff is a little more than the longest pause between two attempts that fail.
	longestBackoff = 20 * time.Minute
)

// An attempt is one reconcile of a load balancer.
type attempt struct {
	// shown is when it first showed, which is after it has read the object. ended is zero while it runs.
	shown, ended time.Time
	// failure is the controller's error, or empty.
	failure string
}

// evidence is what is known of an object's load balancer. Its times have whole seconds.
type evidence struct {
	now, written time.Time
	// attempts are the latest, in order. logged says that they are from the log, which has them all.
	attempts []attempt
	logged   bool
	// idleSince is when the leader last began to lead or to work on any load balancer, or zero if there is none.
	idleSince time.Time
}

// outcome returns the attempt that says what has become of the object as it is now, if one does yet.
func (e evidence) outcome() (result attempt, known bool) {
	since := slices.DeleteFunc(slices.Clone(e.attempts), func(a attempt) bool { return a.shown.Before(e.written) })
	if len(since) == 0 {
		return e.untouched()
	}
	latest := len(since) - 1
	if since[latest].ended.IsZero() {
		latest--
	}
	if latest < 0 || since[latest].ended.IsZero() {
		return attempt{}, false
	}
	result = since[latest]

	if !e.followsOne(since[:latest], result) && (latest < len(since)-1 || e.now.Sub(result.ended) < e.quiet(result)) {
		return attempt{}, false
	}
	first := latest
	for first > 0 && since[first-1].failure != "" {
		first--
	}
	return result, result.failure == "" || e.now.Sub(since[first].ended) >= failurePatience
}

// followsOne reports whether an attempt is sure to have begun after the write. before are those that have shown since the write.
func (e evidence) followsOne(before []attempt, a attempt) bool {
	// A write and an end in the same second may have come in either order.
	endedAfter := func(a attempt) bool { return a.ended.After(e.written.Add(time.Second)) }
	if !e.logged {
		// An event shows only the first and the last of its attempts.
		return a.failure != "" && endedAfter(a) && slices.ContainsFunc(before, func(b attempt) bool { return b.failure == a.failure })
	}
	return slices.ContainsFunc(e.attempts[:slices.Index(e.attempts, a)], endedAfter)
}

// quiet is how long another attempt may take to show. It grows with the time that this one took.
func (e evidence) quiet(a attempt) time.Duration {
	if !e.logged {
		return longestQuiet
	}
	return min(max(2*a.shown.Sub(e.written), shortestQuiet), longestQuiet)
}

// untouched is the outcome when no attempt has shown since the write. The last one before it stands if the write
// called for none. With none at all the object is in order, since one that fails is tried again and again.
func (e evidence) untouched() (last attempt, known bool) {
	if len(e.attempts) > 0 {
		if last = e.attempts[len(e.attempts)-1]; last.ended.IsZero() {
			return attempt{}, false
		}
	}
	idle := e.logged && !e.idleSince.IsZero() && e.now.Sub(e.idleSince) >= idlePatience && e.now.Sub(e.written) >= idlePatience
	longAgo := e.now.Sub(e.written) >= longestBackoff && (!e.logged || !e.idleSince.IsZero())
	return last, idle || longAgo
}
