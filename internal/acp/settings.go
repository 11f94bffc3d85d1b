package acp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/agent-lsp/agent-lsp/internal/client"
	"github.com/agent-lsp/agent-lsp/rpc"
)

// The ids of the config options, and the effort that stands for none set.
const (
	modeOption, modelOption, effortOption = "mode", "model", "effort"
	defaultEffort                         = "default"
)

// settings describes the thread's mode both as ACP's modes and as a config option, since clients show one or the other.
func (s *session) settings() (*sdk.SessionModeState, []sdk.SessionConfigOption) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return modeState(s.thread), s.options(s.thread)
}

func modeState(t rpc.Thread) *sdk.SessionModeState {
	state := &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(t.Mode)}
	for _, mode := range client.Modes() {
		state.AvailableModes = append(state.AvailableModes, sdk.SessionMode{Id: sdk.SessionModeId(mode.ID), Name: capital(string(mode.ID)), Description: &mode.Description})
	}
	return state
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

type choices = sdk.SessionConfigSelectOptionsUngrouped

func (s *session) options(t rpc.Thread) []sdk.SessionConfigOption {
	var modes, models, efforts choices
	for _, mode := range modeState(t).AvailableModes {
		modes = append(modes, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(mode.Id), Name: mode.Name, Description: mode.Description})
	}
	for _, m := range s.models {
		if m.Available {
			models = append(models, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(m.ID), Name: cmp.Or(m.Name, m.ID)})
		}
		if m.ID == t.Model && len(m.Efforts) > 0 {
			for _, effort := range slices.Concat([]string{defaultEffort}, m.Efforts) {
				efforts = append(efforts, sdk.SessionConfigSelectOption{Value: sdk.SessionConfigValueId(effort), Name: capital(effort)})
			}
		}
	}
	options := []sdk.SessionConfigOption{option(modeOption, sdk.SessionConfigOptionCategoryMode, string(t.Mode), modes)}
	if t.Model != "" {
		options = append(options, option(modelOption, sdk.SessionConfigOptionCategoryModel, t.Model, models))
	}
	if len(efforts) > 0 {
		options = append(options, option(effortOption, sdk.SessionConfigOptionCategoryThoughtLevel, cmp.Or(t.Effort, defaultEffort), efforts))
	}
	return options
}

// option makes a choice that always offers its current value.
func option(id string, category sdk.SessionConfigOptionCategory, current string, all choices) sdk.SessionConfigOption {
	value := sdk.SessionConfigValueId(current)
	if !slices.ContainsFunc(all, func(o sdk.SessionConfigSelectOption) bool { return o.Value == value }) {
		all = append(choices{{Value: value, Name: current}}, all...)
	}
	return sdk.SessionConfigOption{Select: &sdk.SessionConfigOptionSelect{
		Type: "select", Id: sdk.SessionConfigId(id), Name: capital(id), Category: &category,
		CurrentValue: value, Options: sdk.SessionConfigSelectOptions{Ungrouped: &all},
	}}
}

func (a *agent) SetSessionMode(ctx context.Context, p sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	_, err := a.set(ctx, p.SessionId, modeOption, string(p.ModeId))
	return sdk.SetSessionModeResponse{}, wire(err)
}

func (a *agent) SetSessionConfigOption(ctx context.Context, p sdk.SetSessionConfigOptionRequest) (sdk.SetSessionConfigOptionResponse, error) {
	if p.ValueId == nil {
		return sdk.SetSessionConfigOptionResponse{}, wire(rpc.Errorf(rpc.CodeInvalidParams, "no option is a boolean; give one of its values"))
	}
	options, err := a.set(ctx, p.ValueId.SessionId, string(p.ValueId.ConfigId), string(p.ValueId.Value))
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: options}, wire(err)
}

func (a *agent) set(ctx context.Context, id sdk.SessionId, name, value string) ([]sdk.SessionConfigOption, error) {
	s, err := a.live(ctx, id)
	if err != nil {
		return nil, err
	}
	change := rpc.ThreadUpdateParams{ThreadID: s.threadID()}
	switch {
	case value == "":
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "the %.50s is empty; give one of the values on offer", name)
	case name == modeOption:
		change.Mode = rpc.Mode(value)
	case name == modelOption:
		change.Model = value
	case name == effortOption:
		change.Effort = new(strings.TrimPrefix(value, defaultEffort))
	default:
		return nil, rpc.Errorf(rpc.CodeInvalidParams, "there is no option %.50q; use mode, model or effort", name)
	}
	updated, err := rpc.ThreadUpdate.Call(ctx, s.conn, change)
	if err != nil {
		return nil, err
	}
	return s.options(updated.Thread), nil
}

// updated tells the client of what has changed in the thread, whoever changed it.
func (s *session) updated(now rpc.Thread) {
	s.mu.Lock()
	was := s.thread
	s.thread = now
	s.mu.Unlock()
	if now.Mode != was.Mode {
		s.view.send(sdk.SessionUpdate{CurrentModeUpdate: &sdk.SessionCurrentModeUpdate{CurrentModeId: sdk.SessionModeId(now.Mode)}})
	}
	if now.Mode != was.Mode || now.Model != was.Model || now.Effort != was.Effort {
		s.view.send(sdk.SessionUpdate{ConfigOptionUpdate: &sdk.SessionConfigOptionUpdate{ConfigOptions: s.options(now)}})
	}
	s.view.thread(was, now)
}
