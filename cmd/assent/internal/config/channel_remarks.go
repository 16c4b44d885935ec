package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assent/assent/approval"
	"github.com/assent/assent/approval/notify"
)

// channelRemarks looks for what would keep a channel silent, or an escalation from helping.
func (f *File) channelRemarks(channel notify.Channel) (remarks []string) {
	remark := func(format string, args ...any) { remarks = append(remarks, fmt.Sprintf(format, args...)) }
	for _, group := range channel.Groups {
		if !slices.Contains(f.knownGroups(), group) {
			remark("Nobody is in the group %q, which the channel %s is for.", group, channel.Name)
		}
	}
	told := strings.Join(channel.Groups, " and ")
	members := slices.DeleteFunc(slices.Collect(maps.Values(f.People)), func(p approval.Person) bool { return !channel.Includes(p) })
	escalates := channel.EscalateAfter > 0 && channel.Groups != nil
	if escalates && len(members) > 0 && (approval.Quorum{}).Count(members) == 0 {
		remark("Channel %s escalates to %s, where nobody under people is an approver. Escalation lets nobody more approve; give them that role.", channel.Name, told)
	}

	longest := f.Expiry.Decide
	for _, name := range slices.Sorted(maps.Keys(f.Actions)) {
		if channel.Actions != nil && !(approval.Agent{Actions: channel.Actions}).May(name) {
			continue
		}
		for i, rule := range f.Actions[name].Rules {
			longest = max(longest, rule.ExpiresIn)
			if escalates && rule.From != nil && !channel.Includes(approval.Person{Groups: rule.From}) {
				remark("Channel %s escalates to %s, but rule %d of the action %s takes approvals only from %s. Escalation lets nobody more approve; add them to its from.",
					channel.Name, told, i+1, name, strings.Join(rule.From, " or "))
			}
			if rule.ExpiresIn > 0 && rule.ExpiresIn <= channel.EscalateAfter {
				remark("Channel %s escalates only after rule %d of the action %s has let a request expire. Shorten escalate_after.", channel.Name, i+1, name)
			}
		}
	}
	if channel.EscalateAfter >= longest {
		remark("Channel %s escalates only after a request has expired. Shorten escalate_after.", channel.Name)
	} else if channel.EscalateAfter+channel.RemindAfter >= longest {
		remark("Channel %s reminds only after a request has expired. Shorten remind_after.", channel.Name)
	}
	return remarks
}
