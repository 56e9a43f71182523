package selection

import (
	"cmp"
	"fmt"
	"slices"
)

// Terraform records the tags of a cloud block with their type, as Loam does. OpenTofu records a sorted list.

// withTypedTags gives settings Terraform's form.
func withTypedTags(all map[string]any) map[string]any {
	workspaces, _ := all["workspaces"].(map[string]any)
	switch tags := workspaces["tags"].(type) {
	case []any:
		workspaces["tags"] = map[string]any{"value": tags, "type": []string{"list", "string"}}
	case map[string]any:
		if tags["value"] == nil { // an empty list counts as unset
			delete(workspaces, "tags")
		}
	}
	return all
}

// withBareTags gives settings a form in which the two compare.
func withBareTags(all map[string]any) map[string]any {
	workspaces, _ := withTypedTags(all)["workspaces"].(map[string]any)
	if typed, ok := workspaces["tags"].(map[string]any); ok {
		workspaces["tags"] = typed["value"]
		list, _ := typed["value"].([]any)
		slices.SortFunc(list, func(a, b any) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	}
	return all
}
