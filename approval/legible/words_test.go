package legible

import "testing"

func TestNamesBecomeWordsOnlyIfTheyArePlain(t *testing.T) {
	for name, want := range map[string]string{
		"create_entities": "Create entities", "entityType": "Entity type", "get-sum": "Get sum", "n": "N",
		"user_id": "User ID", "avatarUrl": "Avatar URL", "API-post-page": "API post page", "parseXML": "Parse XML",
		"API_KEY": "API_KEY", "_id": "_id", "amount_": "amount_", "a.b": "a.b", "größe": "größe", "": "",
	} {
		if got := Words(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}
