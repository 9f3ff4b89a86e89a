import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads JSON, as in {@code Json.parse(line).get("prompt").get("dice").get(0).integer()}. What is
 * missing is {@link #NULL}, and a value of another type reads as 0, false or empty.
 */
public final class Json {
  public static final Json NULL = new Json(null);

  private final Object value;

  private Json(Object value) {
    this.value = value;
  }

  /** NULL if the line is not JSON. */
  public static Json parse(String line) {
    try {
      Reader reader = new Reader(line);
      Json json = reader.read();
      return line.substring(reader.at).isBlank() ? json : NULL;
    } catch (IllegalArgumentException | IndexOutOfBoundsException notJson) {
      return NULL;
    }
  }

  /** The text as a JSON string. It is in ASCII, so the encoding of stdout does not matter. */
  public static String quote(String text) {
    var quoted = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      boolean plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
      quoted.append(plain ? String.valueOf(c) : String.format("\\u%04x", (int) c));
    }
    return quoted.append('"').toString();
  }

  public boolean isNull() {
    return value == null;
  }

  public boolean bool() {
    return Boolean.TRUE.equals(value);
  }

  public double number() {
    return value instanceof Double ? (Double) value : 0;
  }

  public long integer() {
    return (long) number();
  }

  public String text() {
    return value instanceof String ? (String) value : "";
  }

  @SuppressWarnings("unchecked")
  public List<Json> items() {
    return value instanceof List ? (List<Json>) value : List.of();
  }

  @SuppressWarnings("unchecked")
  public Map<String, Json> members() {
    return value instanceof Map ? (Map<String, Json>) value : Map.of();
  }

  public Json get(int index) {
    return index >= 0 && index < items().size() ? items().get(index) : NULL;
  }

  public Json get(String key) {
    return members().getOrDefault(key, NULL);
  }

  private static final class Reader {
    // Most of a prompt is single digits, so sharing them saves most of its time and memory.
    private static final Json[] DIGITS = new Json[10];

    static {
      for (int i = 0; i < 10; i++) DIGITS[i] = new Json((double) i);
    }

    private final String line;
    private int at;

    Reader(String line) {
      this.line = line;
    }

    char peek() {
      while (line.charAt(at) <= ' ') at++;
      return line.charAt(at);
    }

    boolean take(char sign) {
      if (peek() != sign) return false;
      at++;
      return true;
    }

    void expect(char sign) {
      if (!take(sign)) throw new IllegalArgumentException("expected " + sign);
    }

    Json read() {
      switch (peek()) {
        case '{':
          return new Json(readMembers());
        case '[':
          return new Json(readItems());
        case '"':
          return new Json(readText());
        case 't':
          return readWord("true", true);
        case 'f':
          return readWord("false", false);
        case 'n':
          return readWord("null", null);
        default:
          return readNumber();
      }
    }

    Json readWord(String word, Boolean meaning) {
      if (!line.startsWith(word, at)) throw new IllegalArgumentException("expected " + word);
      at += word.length();
      return new Json(meaning);
    }

    Map<String, Json> readMembers() {
      var members = new LinkedHashMap<String, Json>();
      expect('{');
      while (!take('}')) {
        if (!members.isEmpty()) expect(',');
        String key = readText();
        expect(':');
        members.put(key, read());
      }
      return members;
    }

    List<Json> readItems() {
      var items = new ArrayList<Json>();
      expect('[');
      while (!take(']')) {
        if (!items.isEmpty()) expect(',');
        items.add(read());
      }
      return items;
    }

    Json readNumber() {
      int start = at;
      while (at < line.length() && "0123456789+-.eE".indexOf(line.charAt(at)) >= 0) at++;
      int digit = at == start + 1 ? Character.digit(line.charAt(start), 10) : -1;
      return digit >= 0 ? DIGITS[digit] : new Json(Double.valueOf(line.substring(start, at)));
    }

    String readText() {
      var text = new StringBuilder();
      expect('"');
      for (char c; (c = line.charAt(at++)) != '"'; ) text.append(c == '\\' ? readEscape() : c);
      return text.toString();
    }

    // A character past U+FFFF comes as two escapes, which are its two chars in Java too.
    char readEscape() {
      char c = line.charAt(at++);
      if (c != 'u') return "\"\\/\b\f\n\r\t".charAt("\"\\/bfnrt".indexOf(c));
      at += 4;
      return (char) Integer.parseInt(line, at - 4, at, 16);
    }
  }
}
