import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Collections;

/** A Barpoint bot. It picks the action whose outcome looks best. */
public class Bot {
  /** How well one side stands. More is better. Change this first. */
  static long worth(String variant, Json side) {
    boolean hopper = variant.equals("grasshopper");
    long off = side.get("off").integer();
    long waiting = side.get("reserve").integer() + side.get("bar").integer();
    long total = hopper ? 40 * off : 10 * off - 25 * waiting;
    for (int i = 0; i < 24; i++) {
      long n = side.get("points").get(i).integer();
      // In Grasshopper, go forward and build walls. With dice, race home and leave none alone.
      total += hopper ? i / 6 * n * n : -(i + 1) * n - (n == 1 ? 4 : 0);
    }
    return total;
  }

  /** The index of the first of the best actions. */
  static int choose(Json prompt) {
    String variant = prompt.get("variant").text();
    var leads = new ArrayList<Long>();
    for (Json after : prompt.get("outcomes").items()) {
      leads.add(worth(variant, after.get("you")) - worth(variant, after.get("opponent")));
    }
    return leads.indexOf(Collections.max(leads));
  }

  public static void main(String[] arguments) throws IOException {
    var input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = input.readLine()) != null; System.out.flush()) {
      Json message = Json.parse(line);
      Json prompt = message.get("prompt");
      if (!message.get("hello").isNull()) {
        System.out.println("{\"detail\": \"outcomes\"}");
      } else if (!prompt.isNull()) {
        String id = Json.quote(prompt.get("match_id").text());
        long seq = prompt.get("seq").integer();
        System.out.println(
            "{\"match_id\": " + id + ", \"seq\": " + seq + ", \"index\": " + choose(prompt) + "}");
      }
    }
  }
}
