package chart

import (
	"fmt"
	"strings"

	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/chart/values"
	"github.com/pulumiawslbc/pulumi-awslbc/provider/internal/prop"
)

// ParseObjects reads the Kubernetes objects in a YAML stream, with each v1/List flattened.
func ParseObjects(text string) ([]map[string]any, error) {
	var objects []map[string]any
	// Helm splits before it parses, and so accepts a separator that a template glued to the next line.
	for piece := range strings.SplitSeq("\n"+text, "\n---") {
		documents, err := values.Documents([]byte(strings.TrimSpace(piece) + "\n"))
		if err != nil {
			return nil, fmt.Errorf("object %d, %w", len(objects)+1, err)
		}
		for _, document := range documents {
			if objects, err = appendObject(objects, document); err != nil {
				return nil, err
			}
		}
	}
	return objects, nil
}

func appendObject(objects []map[string]any, item any) (_ []map[string]any, err error) {
	object, isMap := item.(map[string]any)
	switch apiVersion, kind := textAt(object, "apiVersion"), textAt(object, "kind"); {
	case item == nil || isMap && len(object) == 0:
		return objects, nil
	case apiVersion == "" || kind == "":
		return nil, fmt.Errorf("object %d has no apiVersion or no kind", len(objects)+1)
	case apiVersion != "v1" || kind != "List":
		return append(objects, object), nil
	}
	items, _ := object["items"].([]any)
	for i := 0; i < len(items) && err == nil; i++ {
		objects, err = appendObject(objects, items[i])
	}
	return objects, err
}

// textAt returns the string at a path, or "" when there is none.
func textAt(object map[string]any, path ...any) string {
	text, _ := prop.At(object, path...).(string)
	return text
}
