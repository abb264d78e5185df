package kube

import (
	"encoding/json"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/manifest"
)

// labelled returns the JSON of a new object, with those of the client's labels that it does not have.
func (c *Client) labelled(o any) ([]byte, error) {
	body, err := json.Marshal(o)
	if err != nil || len(c.Labels) == 0 {
		return body, err
	}
	var object manifest.Object
	if err := json.Unmarshal(body, &object); err != nil {
		return nil, err
	}
	for key, value := range c.Labels {
		if object.At("metadata", "labels", key) == nil {
			object.Set(value, "metadata", "labels", key)
		}
	}
	return json.Marshal(object)
}
