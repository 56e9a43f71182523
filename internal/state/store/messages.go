package store

import (
	"errors"
	"fmt"
	"strings"

	"loam/internal/addr"
	"loam/internal/diag"
	"loam/internal/state"
)

// AcceptFlag is the flag with which a person accepts the risk of repeating the creates in doubt.
const AcceptFlag = "-accept-duplicates"

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func objectLine(at addr.Object, object *state.Object) string {
	if id := shownID(object); id != "" {
		return fmt.Sprintf("\n  - %s, with the id %q", at, id)
	}
	return "\n  - " + at.String()
}

func (s *Store) recoveredWarning(results int, saveErr error) diag.List {
	if results == 0 {
		return nil
	}
	summary := "Recovered results from the journal"
	writer, outcome := "An earlier run ended before it had saved the state.", "and the state now has them."
	if s.seen != nil {
		summary = "Unsaved results in the journal"
		writer = "Another run is still at work, or ended before it had saved the state."
	}
	switch {
	case saveErr != nil:
		outcome = fmt.Sprintf("which stay there because the state could not be written: %s.", saveErr)
	case !s.ownsJournal:
		outcome = `which this command takes into account. Other tools see them once "loam apply" or "loam refresh" has saved them.`
	}
	return diag.Warnf(summary, "%s The journal of %s held its results for %s, %s",
		writer, s.workspace, count(results, "resource instance"), outcome)
}

// nameDoubts names the doubts that have not been named yet, with what to do about each.
func (s *Store) nameDoubts(merged offer) (diags diag.List) {
	var creates, strays, others strings.Builder
	for _, d := range s.Doubts() {
		present := s.state.Get(d.Addr)
		switch {
		case s.told[d.key()]:
		case d.Result != nil:
			strays.WriteString(objectLine(d.Addr, d.Result))
		case d.Operation != state.Create:
			fmt.Fprintf(&others, "\n  - %s %s", d.Operation, d.Addr)
		case present != nil && d.isAnsweredBy(present):
			fmt.Fprintf(&creates, "\n  - create %s (the object that is there now may be a second one)", d.Addr)
		default:
			fmt.Fprintf(&creates, "\n  - create %s", d.Addr)
		}
		s.told[d.key()] = true
	}
	if creates.Len() > 0 {
		look := "Look for each one."
		if s.seen != nil && !s.ownsJournal {
			look = "If the run that began them is still at work, wait for it. Otherwise look for each one."
		}
		diags = diag.Warnf("Creates in doubt", "These operations were begun, and Loam has no result for them. "+
			"Each object may exist although the state lacks it:\n%s\n\n"+
			"%s If it exists, bring it in with \"loam import ADDRESS ID\" or an import block. "+
			"If it does not, or a duplicate would do no harm, run \"loam apply\" and agree when it asks, or give it %s.",
			&creates, look, AcceptFlag)
	}
	if strays.Len() > 0 {
		diags = append(diags, diag.Warnf("Objects missing from the state",
			"Loam's journal has these objects, and the state that was written since lacks them:\n%s\n\n"+
				"Bring each one in with \"loam import ADDRESS ID\" or an import block. Or delete it by other means, "+
				"and then run \"loam apply %s\" to take it off this list.%s", &strays, AcceptFlag, merged.advice())...)
	}
	if others.Len() > 0 {
		diags = append(diags, diag.Warnf(ChangesInDoubt, "These operations were begun, and Loam has no result for them:\n%s\n\n"+
			"The objects are still in the state, so a refresh shows what became of them. "+
			"The next \"loam apply\" settles this, unless it is given -refresh=false.", &others)...)
	}
	return diags
}

func (o offer) advice() string {
	if o.path == "" {
		return ""
	}
	return fmt.Sprintf("\n\nThe file %s is the state as this command found it, together with %s from this list. "+
		"To go on from it, run:\n  loam state push %[1]s\n\n"+
		"If the state changes first, also by this command, that push is refused, and \"loam plan\" offers a new file.",
		o.path, count(o.added, "object"))
}

func (s *Store) otherToolWarning(foundStrays bool) diag.List {
	if !foundStrays {
		return nil
	}
	return diag.Warnf("Another tool has written the state",
		"A run of Loam ended with results in its journal, and something that did not read them has written %s since. "+
			"Loam has left that state as it is, and keeps the journalled objects that it lacks on record.", s.workspace)
}

func (s *Store) journalError(segment string, err error) diag.List {
	return diag.Errorf("Failed to read the state's journal",
		"An earlier run left results in the journal of %s, and Loam cannot read its segment %s: %s.", s.workspace, segment, err)
}

func (s *Store) damageWarning(segment string, records int) diag.List {
	return diag.Warnf("The state's journal is damaged",
		"Loam skipped %s with a wrong checksum in segment %s of the journal of %s, and used the rest. "+
			"Before you apply a plan that creates objects, check that they do not exist already.",
		count(records, "record"), segment, s.workspace)
}

func (s *Store) noRoomWarning() diag.List {
	if s.journals.alreadyExplained() {
		return nil
	}
	return diag.Warnf("The journal is kept on this machine",
		"There is no room for a journal beside %s, so Loam keeps it in %s and saves the state often. "+
			"After a crash, run Loam in this same folder to recover the last results. This is said only once.",
		s.workspace, s.journals.localDir)
}

func (s *Store) emptyError(backup string) diag.List {
	return diag.Errorf("The state file is empty",
		"%s is empty, but its backup %s is not, so a run was probably cut short while writing it. "+
			"Planning from an empty state would create everything again.\n\n"+
			"Copy the backup over the state; it lacks what that last run changed. "+
			"If you do mean to start from nothing, delete the empty file.", s.workspace, backup)
}

func (s *Store) unreadableError(err error, backup string) diag.List {
	remedy := ""
	if backup != "" && !errors.Is(err, state.ErrEncrypted) {
		remedy = fmt.Sprintf("\n\nThe backup %s has the state as it was before the last change. "+
			"If the file cannot be mended, copy the backup over it.", backup)
	} else if errors.Is(err, state.ErrTruncated) {
		remedy = "\n\nRestore it from a backup or from an earlier version in the backend."
	}
	return diag.Errorf("Failed to read the state", "Loam could not read %s: %s.%s", s.workspace, err, remedy)
}

// unsavedError says where the results are, and how to go on.
func (s *Store) unsavedError() diag.List {
	if _, err := s.options.Encryption.EncryptRecord([]byte("{}")); err != nil { // then no intent was ever journaled
		return diag.Errorf("No key to write the state with",
			"Loam began no change in %s, and left it as it was. Remove the cause, and run the command again:\n%s", s.workspace, err)
	}
	var text, objects strings.Builder
	for _, entry := range lastObjects(s.unsaved) {
		objects.WriteString(objectLine(entry.Addr, entry.Object))
	}
	fmt.Fprintf(&text, "Loam could not write %s: %s. It began no change after that, and did not harm the stored state.",
		s.workspace, s.saveErr)
	switch r := &s.rescue; {
	case r.err != nil:
		fmt.Fprintf(&text, "\n\nNo local copy could be written either:\n%s\n\n"+
			"Remove the cause and run Loam again, which recovers the results from the journal.", r.err)
	case isOvertaken(s.saveErr):
		fmt.Fprintf(&text, "\n\nAll that this run knew is in %s. Do not push that file, since another run has the state now. "+
			"Run \"loam plan\", which recovers what the journal holds.", r.path)
	default:
		fmt.Fprintf(&text, "\n\nAll results are in %s. Remove the cause, and before anything else run:\n  loam state push %[1]s", r.path)
		objects.Reset()
	}
	if objects.Len() > 0 {
		fmt.Fprintf(&text, " These results did not reach the journal, so import those that the state lacks:\n%s", &objects)
	}
	return diag.Errorf("Failed to save the state", "%s", &text)
}

// ChangesInDoubt is the summary of the warning about updates and destroys that have no result.
const ChangesInDoubt = "Changes in doubt"
