package dev.idempotent.http.shop;

import java.util.List;
import java.util.stream.Stream;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;

public final class Users {

    private Users() {}

    public static List<UserDetails> all() {
        return Stream.of("alice", "bob")
                .map(name -> User.withUsername(name)
                        .password("{noop}secret")
                        .roles(name.equals("alice") ? "ADMIN" : "USER")
                        .build())
                .toList();
    }
}
