package addr

// Target selects a module with all that is in it, a resource, or one instance.
// Where its last step has no key, it selects every instance of that step.
type Target struct {
	Module   ModuleInstance
	Resource Resource // zero for a module
	Key      Key
}

// Target selects the instance; without a key, its whole resource.
func (i Instance) Target() Target { return Target{i.Module, i.Resource, i.Key} }

// IsModule reports whether the target names no resource.
func (t Target) IsModule() bool { return t.Resource.Name == "" }

// Instance reads the target as a resource instance.
func (t Target) Instance() Instance { return t.Resource.In(t.Module).At(t.Key) }

func (t Target) String() string {
	if t.IsModule() {
		return t.Module.String()
	}
	return t.Instance().String()
}

// Contains reports whether the target selects the instance.
func (t Target) Contains(i Instance) bool {
	if !t.IsModule() {
		return t.Module == i.Module && t.Resource == i.Resource && (t.Key.IsNone() || t.Key == i.Key)
	}
	at := i.Module.Ancestor(t.Module.Depth())
	return at == t.Module || t.Module.Call().Key.IsNone() && at.Static() == t.Module.Static() && at.Parent() == t.Module.Parent()
}

// MayContain is Contains for an instance whose unknown keys could turn out to be the target's.
func (t Target) MayContain(i Instance) bool {
	calls, wanted := i.Module.Calls(), t.Module.Calls()
	for depth := range min(len(calls), len(wanted)) {
		if calls[depth].Key.Kind == KeyUnknown {
			calls[depth].Key = wanted[depth].Key
		}
	}
	i.Module = (ModuleInstance{}).Descend(calls)
	if i.Key.Kind == KeyUnknown {
		i.Key = t.Key
	}
	return t.Contains(i)
}

// Touches reports whether the target can select some instance of the block.
func (t Target) Touches(r ConfigResource) bool {
	if t.IsModule() {
		return t.Module.Static().Contains(r.Module)
	}
	return t.Module.Static() == r.Module && t.Resource == r.Resource
}
