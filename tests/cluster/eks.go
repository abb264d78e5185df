package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
)

const (
	tokenLifetime = 15 * time.Minute
	clockSkew     = 5 * time.Minute
	// apiServerTokenCache is how long the API server remembers an accepted token. This cache lies
	// in front of the webhook's own, and no flag turns it off.
	apiServerTokenCache = 10 * time.Second
)

// EKS authenticates tokens as EKS does, except that it checks the signature itself and calls
// nothing. It knows no identity until Allow or Know.
type EKS struct {
	mu           sync.Mutex
	identities   map[string]identity
	expiredUpTo  time.Time
	lastAccepted time.Time
	accepted     int
	rejections   []string
}

type identity struct {
	secretKey, arn string
	allowed        bool
}

func newEKS() *EKS { return &EKS{identities: map[string]identity{}} }

// Allow registers made-up credentials as an administrator whose user name is the ARN.
func (e *EKS) Allow(accessKeyID, secretKey, arn string) {
	e.register(accessKeyID, identity{secretKey, arn, true})
}

// Know registers made-up credentials that are valid but have no access to the cluster, so their
// tokens get Unauthorized.
func (e *EKS) Know(accessKeyID, secretKey, arn string) {
	e.register(accessKeyID, identity{secretKey, arn, false})
}

func (e *EKS) register(accessKeyID string, id identity) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.identities[accessKeyID] = id
}

// ExpireIssued makes every token signed so far count as expired. It blocks for up to ten seconds,
// until the API server has forgotten the tokens that it accepted.
func (e *EKS) ExpireIssued() {
	e.mu.Lock()
	e.expiredUpTo = time.Now()
	forgotten := e.lastAccepted.Add(apiServerTokenCache)
	e.mu.Unlock()

	// Tokens are dated to the second, so one more must pass before a new token looks new.
	time.Sleep(max(0, time.Until(forgotten)) + time.Second)
}

// Accepted counts the reviews that accepted a token. The API server asks again about a token
// only after ten seconds.
func (e *EKS) Accepted() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.accepted
}

// Rejections returns the reason for each review that refused a token.
func (e *EKS) Rejections() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.rejections)
}

func (e *EKS) handler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review authenticationv1.TokenReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Status = e.review(review.Spec.Token, time.Now())
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review)
	})
}

func (e *EKS) review(token string, now time.Time) authenticationv1.TokenReviewStatus {
	e.mu.Lock()
	defer e.mu.Unlock()

	arn, err := e.authenticate(token, now)
	if err != nil {
		e.rejections = append(e.rejections, err.Error())
		return authenticationv1.TokenReviewStatus{}
	}
	e.accepted++
	e.lastAccepted = now
	return authenticationv1.TokenReviewStatus{
		Authenticated: true,
		User:          authenticationv1.UserInfo{Username: arn, Groups: []string{"system:masters"}},
	}
}

func (e *EKS) authenticate(text string, now time.Time) (arn string, err error) {
	token, err := parseToken(text)
	if err != nil {
		return "", err
	}
	id, known := e.identities[token.accessKeyID]
	switch {
	case !known:
		return "", fmt.Errorf("access key %q is unknown", token.accessKeyID)
	case !token.signedWith(id.secretKey, Name):
		return "", fmt.Errorf("the signature is not that of %s for cluster %q", id.arn, Name)
	case now.Sub(token.signedAt) > tokenLifetime || !token.signedAt.After(e.expiredUpTo):
		return "", errors.New("the token has expired")
	case token.signedAt.Sub(now) > clockSkew:
		return "", errors.New("the token is dated in the future")
	case !id.allowed:
		return "", fmt.Errorf("%s has no access to the cluster", id.arn)
	}
	return id.arn, nil
}
