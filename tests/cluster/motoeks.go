package cluster

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
)

// associations serves EKS's Pod Identity associations, which moto lacks.
type associations struct {
	mu   sync.Mutex
	byID map[string]map[string]any
}

func (a *associations) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")

	id := r.PathValue("id")
	if id == "" {
		id = "a-" + rand.Text()
		a.byID[id] = map[string]any{
			"associationId": id, "clusterName": r.PathValue("cluster"), "disableSessionTags": false,
			"associationArn": "arn:aws:eks:" + Region + ":" + Account + ":podidentityassociation/" + r.PathValue("cluster") + "/" + id,
		}
	}
	association, ok := a.byID[id]
	switch {
	case !ok:
		w.Header().Set("X-Amzn-Errortype", "ResourceNotFoundException")
		http.Error(w, "{}", http.StatusNotFound)
		return
	case r.Method == http.MethodDelete:
		delete(a.byID, id)
	case r.Method == http.MethodPost:
		if err := json.NewDecoder(r.Body).Decode(&association); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"association": association})
}

// AssociatedRoles returns the role of each Pod Identity association.
func (m *Moto) AssociatedRoles() (arns []any) {
	m.associations.mu.Lock()
	defer m.associations.mu.Unlock()
	for _, association := range m.associations.byID {
		arns = append(arns, association["roleArn"])
	}
	return arns
}

// RestoreAssociation makes EKS know an association that a recorded stack has.
func (m *Moto) RestoreAssociation(association map[string]any) {
	m.associations.mu.Lock()
	defer m.associations.mu.Unlock()
	m.associations.byID[fmt.Sprint(association["associationId"])] = association
}
