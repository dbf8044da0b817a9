// As much of JSON as the referee's messages need.
#pragma once

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

struct Json {
  std::string key;          // Its name, if it is a member of an object.
  std::string text;         // A string's contents, or the spelling of any other single value.
  std::vector<Json> items;  // The members of an object or an array.

  // A member that is absent reads as empty, or as 0, as ProtoJSON intends.
  const Json& operator[](std::string_view name) const {
    static const Json absent;
    for (const Json& item : items) {
      if (item.key == name) return item;
    }
    return absent;
  }

  int whole() const { return std::atoi(text.c_str()); }
};

class JsonReader {
 public:
  explicit JsonReader(std::string_view line) : rest_(line) {}

  Json value() {
    Json json;
    skip(" \t\r,:");
    if (take('{')) {
      while (!closes('}')) {
        const std::string key = value().text;
        json.items.push_back(value());
        json.items.back().key = key;
      }
    } else if (take('[')) {
      while (!closes(']')) json.items.push_back(value());
    } else if (take('"')) {
      // No text that we act on has an escape, so it is enough to find where the string ends.
      while (!rest_.empty() && !take('"')) {
        take('\\');
        json.text += pop();
      }
    } else {
      do json.text += pop();
      while (!rest_.empty() && !is_next(" ,]}"));
    }
    return json;
  }

 private:
  bool is_next(std::string_view any) const {
    return !rest_.empty() && any.find(rest_.front()) != any.npos;
  }

  char pop() {
    if (rest_.empty()) return ' ';
    const char letter = rest_.front();
    rest_.remove_prefix(1);
    return letter;
  }

  void skip(std::string_view any) {
    while (is_next(any)) pop();
  }

  bool take(char letter) { return is_next({&letter, 1}) && pop(); }

  bool closes(char bracket) {
    skip(" \t\r,");
    return rest_.empty() || take(bracket);
  }

  std::string_view rest_;
};
