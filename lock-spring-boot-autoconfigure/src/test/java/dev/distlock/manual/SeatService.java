package dev.distlock.manual;

import dev.distlock.DistributedLock;

import org.springframework.stereotype.Service;

@Service
public class SeatService {

	// One lock for the show: "show:7"
	@DistributedLock(name = "show", key = "#booking.showId")
	public void reprice(Booking booking) {
		// Your work goes here.
	}

	// One lock for the pair of show and seat: "seat:7:A1"
	@DistributedLock(name = "seat", key = "#booking.showId + ':' + #booking.seat")
	public void book(Booking booking) {
		// Your work goes here.
	}

	// Two locks, one for each element: "ticket:1" and "ticket:2"
	@DistributedLock(name = "ticket", key = "{#first, #second}")
	public void swap(long first, long second) {
		// Your work goes here.
	}

	public record Booking(long showId, String seat) {
	}

}
