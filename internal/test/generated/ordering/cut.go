package ordering

import (
	"fmt"
	"slices"
)

// cut is a model whose blocks are shared out among roots. A block never changes its root, and reads none that comes later.
type cut struct {
	*model
	roots  []*part
	apart  map[[2]string]bool // by reader and upstream: no block of the one refers to a block of the other
	places map[string]*place  // by block, and kept for those that are gone

	hasEarly  bool // any block may be create_before_destroy
	hasRounds bool
	reseeds   int // a change makes each root's seed unknown
}

// part is one root.
type part struct {
	name       string
	renames    int    // of its remote states
	offersAll  bool   // it also has the outputs that nothing reads
	region     string // the block of another root that configures its provider, if any
	defers     bool   // while that is unknown
	countsFrom *part  // the root whose seed decides its counts and keys, if any
}

// place is how a block takes part in the estate.
type place struct {
	root    *part
	route   route
	form    form
	renames int // of its output
}

// route is the way in which a block reads other roots.
type route int

const (
	direct    route = iota
	keyed           // one remote state with for_each
	inside          // a remote state in the block's own module
	relayed         // through an output of a root in between
	wholesale       // all outputs at once, through a local
	computed        // a remote state whose path follows from the root's seed
	routes
)

// form is what a block's output holds.
type form int

const (
	identifiers form = iota
	secrets
	oftenNull // at every other tag
	lateNull  // by its IDs, so that a plan may not know
)

func newCut(seed uint64) *cut {
	c := &cut{model: newModel(seed), apart: map[[2]string]bool{}, places: map[string]*place{}}
	c.hasEarly, c.hasRounds = c.chance(55), c.chance(45)
	for _, letter := range c.random.Perm(2 + c.random.IntN(3)) {
		c.roots = append(c.roots, &part{name: string(rune('a' + letter)), offersAll: c.chance(30)})
		c.add()
	}
	c.settle()
	for index, r := range c.roots {
		for _, up := range c.roots[:index] {
			c.apart[[2]string{r.name, up.name}] = c.chance(30)
		}
		if far := c.blocks[c.random.IntN(len(c.blocks))]; c.chance(50) {
			r.region, r.defers = far.name, c.hasRounds && c.chance(50)
		}
		if c.hasRounds && c.chance(75) {
			r.countsFrom = c.roots[c.random.IntN(index+1)]
		}
	}
	for _, b := range c.blocks {
		c.wire(b)
	}
	c.settle()
	return c
}

func (c *cut) rootOf(block string) *part { return c.places[block].root }

func (c *cut) rank(r *part) int { return slices.Index(c.roots, r) }

func (c *cut) anyRoot() *part { return c.roots[c.random.IntN(len(c.roots))] }

func (c *cut) anyRoute() route {
	if c.hasRounds {
		return route(c.random.IntN(int(routes)))
	}
	return route(c.random.IntN(int(computed)))
}

func (c *cut) anyForm() form {
	return []form{identifiers, identifiers, identifiers, identifiers, secrets, oftenNull, lateNull}[c.random.IntN(7)]
}

// settle places the new blocks, and drops the references that the roots do not allow.
func (c *cut) settle() {
	for _, b := range c.blocks {
		if b.early = b.early && c.hasEarly; c.places[b.name] == nil {
			c.places[b.name] = &place{root: c.anyRoot(), route: c.anyRoute(), form: c.anyForm()}
		}
		b.secret = fmt.Sprintf("CANARY-%s-%d", b.name, b.tag)
	}
	slices.SortStableFunc(c.blocks, func(a, b *block) int { return c.rank(c.rootOf(a.name)) - c.rank(c.rootOf(b.name)) })
	for _, b := range c.blocks {
		isBarred := func(name string) bool { return c.bars(c.rootOf(b.name), c.rootOf(name)) }
		b.parents, b.watches = slices.DeleteFunc(b.parents, isBarred), slices.DeleteFunc(b.watches, isBarred)
	}
	for _, r := range c.roots {
		exists := slices.ContainsFunc(c.blocks, func(b *block) bool { return b.name == r.region })
		if !exists || c.rootOf(r.region) == r || c.bars(r, c.rootOf(r.region)) {
			r.region = ""
		}
		if r.countsFrom != nil && c.bars(r, r.countsFrom) {
			r.countsFrom = nil
		}
	}
}

func (c *cut) bars(reader, up *part) bool {
	return c.rank(up) > c.rank(reader) || c.apart[[2]string{reader.name, up.name}]
}

// edit edits the blocks, and how the roots are joined.
func (c *cut) edit() {
	c.model.edit()
	c.settle()
	if c.chance(60) {
		c.reseeds++
	}
	for range c.random.IntN(3) {
		b, r := c.blocks[c.random.IntN(len(c.blocks))], c.anyRoot()
		switch at := c.places[b.name]; c.random.IntN(8) {
		case 0:
			b.renames++
		case 1:
			at.renames++
		case 2:
			r.renames++
		case 3:
			at.route = c.anyRoute()
		case 4:
			at.form = c.anyForm()
		case 5, 6: // this can remove a remote state, or add one
			pair := [2]string{at.root.name, r.name}
			c.apart[pair] = !c.apart[pair] && at.root != r
			c.wire(b)
		case 7: // this can reverse the edges of a root
			c.roots = append(slices.DeleteFunc(c.roots, func(other *part) bool { return other == at.root }), at.root)
			c.settle()
			c.wire(b)
		}
		c.settle()
	}
	if c.chance(60) {
		c.replaceWhatIsRead()
	}
}

// replaceWhatIsRead replaces a block that another root reads, which the model's own edits seldom do.
func (c *cut) replaceWhatIsRead() {
	var read []*block
	for _, b := range c.blocks {
		for _, name := range slices.Concat(b.parents, b.watches) {
			if c.rootOf(name) != c.rootOf(b.name) {
				read = append(read, c.find(name))
			}
		}
	}
	if read != nil {
		b := read[c.random.IntN(len(read))]
		b.size, b.early = b.size+1, c.hasEarly && c.chance(60)
	}
}

// dependencies adds to the model's those that go through a provider.
func (c *cut) dependencies() map[string][]string {
	whole := &model{}
	for _, b := range c.blocks {
		own := *b
		if region := c.rootOf(b.name).region; region != "" {
			own.watches = append(slices.Clone(b.watches), region)
		}
		whole.blocks = append(whole.blocks, &own)
	}
	return whole.dependencies()
}
